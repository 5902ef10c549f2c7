"""The file formats of bags. Each reader trusts the data over any index of it."""
