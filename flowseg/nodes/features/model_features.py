from flowseg.errors import InputError
from flowseg.graph.node import node
from flowseg.toolkit import lab_of
from flowseg.values import Features, Image, Model


@node(store=False)
def model_features(image: Image, model: Model) -> Features:
    """The features, and the mask, that a model was fitted on.

    Before a pipeline runs, this node is replaced by the stages recorded in its `model` input.
    A model that records none is in plain CIELAB.
    """
    if model.features is not None:
        raise InputError("the model's own stages can run only if it is one input of the pipeline.")
    return lab_of(image)
