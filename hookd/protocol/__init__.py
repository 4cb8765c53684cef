"""What travels on the socket. Nothing here touches one."""
