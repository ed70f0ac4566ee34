"""The data set and the pipeline steps that know about pairs."""
