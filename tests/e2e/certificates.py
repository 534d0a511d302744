"""Certificates that sign themselves, in the place of those that an admin would buy."""

import socket
import ssl
import subprocess


def make_certificate(folder, name, hosts="IP:127.0.0.1", under=()):
    """Writes NAME.pem and NAME.key, and returns the certificate as a server sends it."""
    request = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN={name}"
    request += f" -keyout {name}.key -out {name}.pem -addext subjectAltName={hosts}"
    subprocess.run([*under, "openssl", *request.split()], cwd=folder, check=True, capture_output=True)
    return ssl.PEM_cert_to_DER_cert((folder / f"{name}.pem").read_text())


def shown_certificate(port, host="127.0.0.1", protocols=("h2", "http/1.1")):
    """What a browser that asks for `host` gets."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols(protocols)
    with context.wrap_socket(socket.create_connection(("127.0.0.1", port)), server_hostname=host) as stream:
        return stream.getpeercert(binary_form=True)
