"""Self-contained HTML pages. Their markup, styles and scripts are in `assets`."""
