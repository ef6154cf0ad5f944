from sweep.analysis.tightness import tightness as tightness
