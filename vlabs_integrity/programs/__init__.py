"""The programs that an audit tries, and the program in a model's reply. Nothing here runs any of them."""
