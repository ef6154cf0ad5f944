"""What a model of classes needs beyond its scores: folds that share out each class, probabilities and costs."""
