"""The compiled loops that several families of nodes, or the values, share."""
