"""Counterfactual probes: one prompt, asked about different people."""
