"""A stand-in for Redis, for a machine that has none. It prints its URL, and keeps nothing."""

from fakeredis import TcpFakeServer

if __name__ == "__main__":
    with TcpFakeServer(("127.0.0.1", 0)) as server:
        print(f"redis://127.0.0.1:{server.server_address[1]}", flush=True)
        server.serve_forever()
