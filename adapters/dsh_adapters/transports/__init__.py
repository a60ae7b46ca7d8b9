"""The bundled adapters: in process, on stdin and stdout, and on HTTP."""
