"""Reviewing text, images and documents for bias."""
