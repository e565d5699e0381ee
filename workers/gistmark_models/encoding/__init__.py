"""Running pretrained encoders, for every model that has one."""
