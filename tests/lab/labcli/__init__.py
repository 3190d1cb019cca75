"""The lab command line. Standard library only, except for fetching conda packages."""
