"""HOST:PORT: puts mutual TLS before it, with the certificates in this directory. Prints its port."""

import asyncio
import ssl
import sys


async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while data := await reader.read(1 << 16):
            writer.write(data)
    finally:
        writer.close()


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    host, port = sys.argv[1].split(":")
    answers, requests = await asyncio.open_connection(host, port)
    await asyncio.gather(relay(reader, requests), relay(answers, writer), return_exceptions=True)


async def main() -> None:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile="client.crt")
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_cert_chain("server.crt", "server.key")
    context.set_alpn_protocols(["h2"])
    server = await asyncio.start_server(serve, "127.0.0.1", 0, ssl=context)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
