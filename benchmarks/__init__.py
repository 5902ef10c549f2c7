"""How each published figure is made. Run one with `make benchmark WHICH=name DATA=folder`."""
