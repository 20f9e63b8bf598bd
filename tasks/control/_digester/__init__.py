"""Support for the digester family: ADM1, the plant around it, its controllers, the expert and the plot."""
