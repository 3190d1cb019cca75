---
# Four pods may share the card. They share its memory too, with no limit between them.
nvidia_gpu_time_slices: 4
