"""One module for each family of features. `generators.features` lists them."""
