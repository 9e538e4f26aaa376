"""Audits of each new batch of a model's decisions: their history, schedule and alerts."""
