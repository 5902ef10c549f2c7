"""How each shipped model is made. Run the scripts as `python -m training.<name>`."""
