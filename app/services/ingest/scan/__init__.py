"""One scan of some paths: survey the files, plan which file is which image, apply that, and read what is new."""
