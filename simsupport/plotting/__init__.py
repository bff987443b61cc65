"""Every drawing. These functions take numbers and labels, and know nothing of what made them."""
