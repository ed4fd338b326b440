# See docs/operate/scaling-and-failures.md. It needs an image of yours, a Postgres, and a Secret named skillyard.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - api.yaml
  - worker.yaml
  - backup.yaml
labels:
  - pairs:
      app.kubernetes.io/name: skillyard
    includeSelectors: true
images:
  - name: skillyard
    newName: registry.example.com/skillyard
    newTag: latest
configMapGenerator:
  - name: skillyard
    literals:
      - SKILLYARD_PUBLIC_URL=https://skills.example.com
      # For single sign-on, with SKILLYARD_OIDC_CLIENT_SECRET in the Secret:
      # - SKILLYARD_OIDC_ISSUER=https://id.example.com
      # - SKILLYARD_OIDC_CLIENT_ID=skillyard
      # - SKILLYARD_OIDC_GROUPS=platform=admin;developers=agent
      # The model would otherwise start a thread for each core of the node.
      - SKILLYARD_EMBEDDING_THREADS=1
