"""Where patients come from: files, bundled samples and simulated scenarios."""
