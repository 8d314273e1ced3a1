# Searches the whole matrix in four pods. docs/ci.md says how to merge what they found.
apiVersion: batch/v1
kind: Job
metadata:
  name: ackcheck-search
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimit: 4
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: shard
          image: IMAGE
          command: [sh, -c]
          args: # Kubernetes turns $$ into $.
            - |
              shard=$$((JOB_COMPLETION_INDEX + 1))
              ackcheck matrix --shard "$shard/$SHARDS" --seed "$SEED" --duration "$DURATION" --out "$RESULTS/shards/$shard"
              case $? in 0 | 1 | 3) ;; *) exit 2 ;; esac # The merge gives the verdict.
          env:
            - {name: SHARDS, value: "4"} # The same as completions.
            - {name: SEED, value: "1"}
            - {name: DURATION, value: 20m}
            - {name: RESULTS, value: /results}
          resources:
            requests: {cpu: "2", memory: 1Gi}
            limits: {cpu: "2"}
          volumeMounts:
            - {name: results, mountPath: /results}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: ackcheck-results}
