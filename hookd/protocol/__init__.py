"""What travels over the socket. Bytes in, values out: nothing here does I/O."""
