"""What is particular to each data portal and tool, in a file each."""
