"""What can be said of a summary and its reading before any scorer sees them."""
