"""How files are laid out: the parts that hold a picture and its metadata."""
