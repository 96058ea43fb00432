"""Classes that are taught by example. In the order of pipelines/taught.yaml:

log_colours, surroundings, sample_examples, train_network and classify_by_network. `exercises` makes
what the network trains on, and `descent` trains it. linear_discriminant is a simpler classifier.
"""
