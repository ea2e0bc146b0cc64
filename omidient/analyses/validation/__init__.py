"""Whether subtypes replicate in another study."""
