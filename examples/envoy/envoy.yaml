# Serves a backend on port 8000, asking Weir about every request.
static_resources:
  listeners:
    - address:
        socket_address: { address: 0.0.0.0, port_value: 8000 }
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                '@type': type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: ingress
                # Behind a load balancer, make the hops 1, and let nothing else reach this port.
                use_remote_address: true
                xff_num_trusted_hops: 0
                upgrade_configs: [{ upgrade_type: websocket }]
                # The client's path is appended to /v1/gate, so it must not climb out of it.
                normalize_path: true
                common_http_protocol_options: { headers_with_underscores_action: DROP_HEADER }
                route_config:
                  request_headers_to_remove: [x-weir-token]
                  virtual_hosts:
                    - name: backend
                      domains: ['*']
                      routes:
                        # A browser's CORS preflight is answered here, and never reaches the backend.
                        - match:
                            prefix: /
                            headers:
                              - { name: ':method', string_match: { exact: OPTIONS } }
                              - { name: access-control-request-method, present_match: true }
                              # The origins whose pages may call the backend. Repeat the route for more.
                              - { name: origin, string_match: { exact: 'https://app.example.com' } }
                          direct_response: { status: 204 }
                          response_headers_to_add:
                            - header: { key: access-control-allow-origin, value: '%REQ(origin)%' }
                            - header: { key: access-control-allow-credentials, value: 'true' }
                            - header:
                                key: access-control-allow-methods
                                value: '%REQ(access-control-request-method)%'
                            - header:
                                key: access-control-allow-headers
                                value: '%REQ(access-control-request-headers)%'
                          typed_per_filter_config:
                            envoy.filters.http.ext_authz:
                              '@type': type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute
                              disabled: true
                        - match: { prefix: / }
                          # No time limit on an answer, which may be a stream.
                          route: { cluster: backend, timeout: 0s }
                http_filters:
                  - name: envoy.filters.http.ext_authz
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
                      transport_api_version: V3
                      failure_mode_allow: false
                      status_on_error: { code: ServiceUnavailable }
                      # Authorization is always sent; the others only if they are listed.
                      allowed_headers:
                        patterns:
                          - exact: x-api-key
                          - exact: origin
                          - exact: access-control-request-method
                      http_service:
                        server_uri: { uri: 'http://127.0.0.1:8080', cluster: weir, timeout: 65s }
                        path_prefix: /v1/gate
                        authorization_request:
                          headers_to_add:
                            - { key: x-weir-token, value: wt_YOUR_ACCESS_TOKEN }
                            # For the token's gate.labels.
                            - { key: x-real-ip, value: '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%' }
                            - key: x-forwarded-for
                              value: '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%'
                            - { key: x-forwarded-uri, value: '%REQ(:PATH)%' }
                        authorization_response:
                          # These replace any that the client sent.
                          allowed_upstream_headers:
                            patterns: [{ prefix: x-weir- }]
                          allowed_client_headers_on_success:
                            patterns: [{ prefix: ratelimit }]
                  - name: envoy.filters.http.router
                    typed_config:
                      '@type': type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

  clusters:
    # Envoy takes host and port apart: this is the address in server_uri above.
    - name: weir
      type: STRICT_DNS
      load_assignment:
        cluster_name: weir
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: { address: 127.0.0.1, port_value: 8080 }
    - name: backend
      type: STRICT_DNS
      load_assignment:
        cluster_name: backend
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: { address: 127.0.0.1, port_value: 3000 }
