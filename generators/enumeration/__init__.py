"""Goes through the snippets in a fixed order, many to a kernel, so that a campaign can finish them."""
