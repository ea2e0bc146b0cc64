"""Giving new patients the subtypes that were found in others."""
