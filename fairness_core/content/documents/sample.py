"""A made-up policy and a made-up law, to try a review on."""

from pathlib import Path


def write_sample(folder: str | Path) -> tuple[Path, Path]:
    """Write sample-policy.pdf and sample-law.md. A file that is already there is left as it is."""
    import typst

    here = Path(__file__).parent
    policy, law = Path(folder, "sample-policy.pdf"), Path(folder, "sample-law.md")
    if not policy.exists():
        policy.write_bytes(typst.compile((here / "sample.typ").read_bytes(), ignore_system_fonts=True))
    if not law.exists():
        law.write_bytes((here / "sample_law.md").read_bytes())
    return policy, law
