"""The paper's sentence classifier and its five methods of training."""
