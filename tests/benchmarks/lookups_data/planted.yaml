# Changes to encode/httpx that make one of its pages untrue. Model-written, before any lookup was
# recorded. Each replaces every `old` in its file with `new`.
timeout: {page: advanced/timeouts.md, file: _config.py, old: "CONFIG = Timeout(timeout=5.0)", new: "CONFIG = Timeout(timeout=30.0)"}
connections: {page: advanced/resource-limits.md, file: _config.py, old: "max_connections=100", new: "max_connections=250"}
expiry: {page: advanced/resource-limits.md, file: _config.py, old: "keepalive_expiry: float | None = 5.0", new: "keepalive_expiry: float | None = 15.0"}
encoding: {page: advanced/text-encodings.md, file: _client.py, old: 'str] = "utf-8"', new: 'str] = "latin-1"'}
redirects: {page: quickstart.md, file: _api.py, old: "follow_redirects: bool = False", new: "follow_redirects: bool = True"}
http2: {page: http2.md, file: _client.py, old: "http2: bool = False", new: "http2: bool = True"}
environment: {page: environment_variables.md, file: _client.py, old: "trust_env: bool = True", new: "trust_env: bool = False"}
mime-type: {page: advanced/clients.md, file: _multipart.py, old: "application/octet-stream", new: "text/plain"}
logger: {page: logging.md, file: _client.py, old: 'getLogger("httpx")', new: 'getLogger("http.requests")'}
cert-folder: {page: environment_variables.md, file: _config.py, old: SSL_CERT_DIR, new: HTTPX_CERT_DIR}
iter-lines: {page: quickstart.md, file: _models.py, old: "def iter_lines(", new: "def lines("}
downloaded: {page: advanced/clients.md, file: _models.py, old: "def num_bytes_downloaded(", new: "def bytes_received("}
remote-address: {page: advanced/transports.md, file: _transports/wsgi.py, old: remote_addr, new: client_ip}
response-body: {page: advanced/authentication.md, file: _auth.py, old: requires_response_body, new: needs_response_body}
async-raw: {page: async.md, file: _models.py, old: aiter_raw, new: aiter_undecoded}
hierarchy: {page: exceptions.md, file: _exceptions.py, old: "class PoolTimeout(TimeoutException)", new: "class PoolTimeout(NetworkError)"}
status: {page: quickstart.md, file: _models.py, old: "if self.is_success:\n            return self", new: "if self.is_success:\n            return None"}
merging: {page: advanced/clients.md, file: _client.py, old: "merged_queryparams.merge(params)", new: "QueryParams(params) or merged_queryparams"}
bundle: {page: advanced/ssl.md, file: _config.py, old: "cafile=certifi.where()", new: ""}
hooks: {page: advanced/event-hooks.md, file: _client.py, old: "hook(response)", new: "hook(request, response)"}
