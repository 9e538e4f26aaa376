"""What the Monitor page and the command show, as blocks."""
