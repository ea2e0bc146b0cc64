"""Samples that are mislabelled or badly measured."""
