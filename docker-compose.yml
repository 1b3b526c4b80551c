# Elasticsearch and the API. docs/deployment.md says how to make the three secrets, which have no defaults.
name: kbqa

services:
  api:
    build: .
    environment:
      KBQA_KB: http://elastic:${ELASTIC_PASSWORD:?set it in .env, as docs/deployment.md shows}@elasticsearch:9200/kbqa
      KBQA_WRITE_TOKEN: ${KBQA_WRITE_TOKEN:?set it in .env, as docs/deployment.md shows}
      # It may be empty if KBQA_PUBLIC is 1.
      KBQA_READ_TOKEN: ${KBQA_READ_TOKEN?set it in .env, as docs/deployment.md shows}
      KBQA_PUBLIC: ${KBQA_PUBLIC:-0}
      KBQA_WORKERS: ${KBQA_WORKERS:-1}
    ports:
      - ${KBQA_PUBLISH:-127.0.0.1:8000}:8000
    networks: [default, cluster]
    depends_on:
      elasticsearch:
        condition: service_healthy
    # The image's own health check applies. Only /tmp is written: uploads wait there, so it is on disk.
    read_only: true
    volumes:
      - /tmp
    init: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    stop_grace_period: 30s
    restart: unless-stopped

  elasticsearch:
    image: docker.elastic.co/elasticsearch/elasticsearch:9.2.4
    user: "1000:0"
    environment:
      discovery.type: single-node
      xpack.security.enabled: "true"
      # Its one network is internal, and its port is not published.
      xpack.security.http.ssl.enabled: "false"
      ELASTIC_PASSWORD: ${ELASTIC_PASSWORD:?set it in .env, as docs/deployment.md shows}
      ES_JAVA_OPTS: -Xms${ELASTIC_HEAP:-1g} -Xmx${ELASTIC_HEAP:-1g}
    networks: [cluster]
    volumes:
      - graph:/usr/share/elasticsearch/data
    healthcheck:
      test:
        - CMD-SHELL
        - curl -fsS -u "elastic:$$ELASTIC_PASSWORD" "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=4s"
      interval: 10s
      timeout: 5s
      retries: 6
      start_period: 120s
    security_opt: [no-new-privileges:true]
    stop_grace_period: 60s
    restart: unless-stopped

networks:
  cluster:
    internal: true

volumes:
  graph:
