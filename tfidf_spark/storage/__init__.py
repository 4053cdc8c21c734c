"""Where results live, and how one is put in place so that it is whole or absent."""
