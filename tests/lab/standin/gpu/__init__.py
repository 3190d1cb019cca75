"""Stand-ins for NVIDIA hardware, its driver, the container toolkit and the device plugin."""
