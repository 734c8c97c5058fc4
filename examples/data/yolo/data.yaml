train: images/train
val: images/val
names:
  0: disc
  1: tile
