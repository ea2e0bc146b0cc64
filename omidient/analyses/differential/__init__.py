"""Every feature between subtypes or other classes."""
