"""The measurements behind docs/evidence.md. Run them with `make bench`."""
