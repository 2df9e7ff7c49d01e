"""Tables: their files, the types of their cells, and the datasets made of them."""
