# Serves a backend, asking Weir about every request:
#   traefik --entryPoints.web.address=:8000 --providers.file.filename=dynamic.yml
# Behind a load balancer, turn on its PROXY protocol, and add its address or range:
#   --entryPoints.web.proxyProtocol.trustedIPs=192.0.2.1
http:
  routers:
    backend:
      rule: PathPrefix(`/`)
      middlewares: [weir]
      service: backend
    # A browser's CORS preflight is answered here, and never reaches the backend.
    preflight:
      rule: Method(`OPTIONS`) && HeaderRegexp(`Origin`, `.`) && HeaderRegexp(`Access-Control-Request-Method`, `.`)
      middlewares: [preflight]
      service: noop@internal

  middlewares:
    preflight:
      headers:
        # The origins whose pages may call the backend.
        accessControlAllowOriginList: ['https://app.example.com']
        accessControlAllowCredentials: true
        accessControlAllowMethods: [GET, HEAD, POST, PUT, PATCH, DELETE]
        accessControlAllowHeaders: [Authorization, Content-Type, X-API-Key, '*']
    weir:
      chain:
        middlewares: [weir-token, weir-gate]
    weir-token:
      headers:
        customRequestHeaders:
          X-Weir-Token: wt_YOUR_ACCESS_TOKEN
          # Traefik waits 30 s for the gate, so a request must not be queued for longer.
          X-Weir-Max-Wait-Ms: '25000'
    weir-gate:
      forwardAuth:
        address: http://127.0.0.1:8080/v1/gate
        # For the token's gate.labels, Traefik sets X-Real-IP, X-Forwarded-For and X-Forwarded-Uri.
        authRequestHeaders:
          [X-Weir-Token, X-Weir-Max-Wait-Ms, X-API-Key, Authorization, Origin, X-Real-IP]
        # Removes every match from the request, the access token too, then copies Weir's in.
        authResponseHeadersRegex: (?i)^X[-_]Weir[-_]

  services:
    backend:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3000
