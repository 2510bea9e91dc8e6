FROM node:24-bookworm-slim AS pack
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
COPY tools/package.json tools/
RUN npm ci --ignore-scripts --workspaces=false
COPY . .
RUN mkdir /packed && npm pack --pack-destination /packed

FROM node:24-bookworm-slim
RUN --mount=from=pack,source=/packed,target=/packed \
    npm install --global --ignore-scripts /packed/weir-*.tgz \
    && npm cache clean --force \
    && install --directory --owner=node --group=node /data
USER node
ENV NODE_ENV=production HOST=0.0.0.0 PORT=8080 WEIR_DATA_DIR=/data
EXPOSE 8080
# Not /readyz: without a store, a process that has started can still decide.
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/startedz`).then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["weir"]
CMD ["serve"]
