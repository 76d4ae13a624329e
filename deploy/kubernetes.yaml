# docs/operations.md has the steps that make the two ConfigMaps and the Secret.
apiVersion: v1
kind: Service
metadata:
  name: medallion-bot
spec:
  selector: {app.kubernetes.io/name: medallion-bot}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
# A StatefulSet ends the old pod before it starts the new one. A second replica would have a store
# of its own, and would run every schedule again.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: medallion-bot
spec:
  replicas: 1
  serviceName: medallion-bot
  selector:
    matchLabels: {app.kubernetes.io/name: medallion-bot}
  template:
    metadata:
      labels: {app.kubernetes.io/name: medallion-bot}
    spec:
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: bot
          image: registry.example.com/medallion-bot:dev # the one that you built and pushed
          args: [serve, --config, /srv/bot/bot.yaml, --listen, ":8080"]
          envFrom:
            - secretRef: {name: medallion-bot, optional: true}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          # Patient, since a restart cuts statements off and DuckDB can keep every core busy.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 4
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /srv/bot/bot.yaml, subPath: bot.yaml, readOnly: true}
            - {name: jobs, mountPath: /srv/bot/jobs, readOnly: true}
            - {name: data, mountPath: /srv/bot/.bot}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: medallion-bot}}
        - {name: jobs, configMap: {name: medallion-bot-jobs}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
