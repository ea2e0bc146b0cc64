"""What all plots share. Only `canvas` loads matplotlib."""
