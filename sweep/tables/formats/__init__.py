"""Opens each kind of file or array as a frame of named columns."""
